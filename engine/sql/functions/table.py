"""The functions that pass their arguments on as they are, made from their signatures.

A string is a column's name, unless the parameter is marked with `$`: then it is a value. An argument that is None,
where that is the default, is left out. `→` gives the name in SQL, where that differs.
"""

from __future__ import annotations

import ast
import inspect
import re
from collections.abc import Callable
from typing import Any

from engine.sql.column import Column, flattened, value_syntax
from engine.sql.expressions import syntax as s

_SIGNATURES = """
coalesce(*cols) ifnull(col1,col2) nvl(col1,col2) nvl2(col1,col2,col3) nullif(col1,col2) nanvl(col1,col2)
nullifzero(col) zeroifnull(col) equal_null(col1,col2) isnan(col) isnull(col) isnotnull(col) typeof(col)
greatest(*cols) least(*cols) assert_true(col,$errMsg=None) raise_error($errMsg)

abs(col) sqrt(col) cbrt(col) exp(col) expm1(col) ln(col) log2(col) log10(col) log1p(col)
sin(col) cos(col) tan(col) cot(col) csc(col) sec(col) asin(col) acos(col) atan(col) atan2(col1,col2)
sinh(col) cosh(col) tanh(col) asinh(col) acosh(col) atanh(col) degrees(col) radians(col) e() pi()
pow(col1,col2)→power power(col1,col2) hypot(col1,col2) pmod(dividend,divisor) factorial(col)
round(col,scale=None) bround(col,scale=None) ceil(col,scale=None) ceiling(col,scale=None) floor(col,scale=None)
rint(col) sign(col) signum(col) negate(col) negative(col) positive(col) width_bucket(v,min,max,numBucket)
try_add(left,right) try_subtract(left,right) try_multiply(left,right) try_divide(left,right) try_mod(left,right)
bin(col) hex(col) unhex(col) conv(col,fromBase,toBase) bit_count(col) bitwise_not(col) bitwiseNOT(col)→bitwise_not
shiftleft(col,numBits) shiftright(col,numBits) shiftrightunsigned(col,numBits) rand(seed=None) randn(seed=None)

upper(col) lower(col) ucase(str) lcase(str) initcap(col) length(col) char_length(str) character_length(str)
bit_length(col) octet_length(col) ascii(col) char(col) soundex(col) btrim(str,trim=None) repeat(col,n)
lpad(col,len,$pad) rpad(col,len,$pad) left(str,len) right(str,len) substring(str,pos,len) substr(str,pos,len=None)
substring_index(str,$delim,count) split_part(src,delimiter,partNum) overlay(src,replace,pos,len=-1)
contains(left,right) startswith(str,prefix) endswith(str,suffix) instr(str,$substr,start=None,occurrence=None)
locate($substr,str,pos=1) position(substr,str,start=None) find_in_set(str,str_array) elt(*inputs)
replace(src,search,replace=None) translate(srcCol,$matching,$replace) levenshtein(left,right,threshold=None)
concat(*cols) concat_ws($sep,*cols) format_number(col,d) format_string($format,*cols) printf(format,*cols)
base64(col) unbase64(col) encode(col,$charset) decode(col,$charset) url_encode(str) url_decode(str)
to_binary(col,format=None)
crc32(col) md5(col) sha(col) sha1(col) sha2(col,numBits)
like(str,pattern,escapeChar=None) ilike(str,pattern,escapeChar=None) rlike(str,regexp) regexp(str,regexp)
regexp_like(str,regexp) regexp_count(str,regexp) regexp_substr(str,regexp) regexp_extract(str,$pattern,idx)
regexp_extract_all(str,regexp,idx=None) regexp_replace(string,$pattern,$replacement,position=None)
split(str,$pattern,limit=-1) str_to_map(text,pairDelim=None,keyValueDelim=None)

current_date() curdate() current_timestamp() now() localtimestamp() current_timezone()
year(col) quarter(col) month(col) day(col) dayofmonth(col) dayofweek(col) dayofyear(col) weekday(col)
weekofyear(col) hour(col) minute(col) second(col) dayname(col) monthname(col)
extract(field,source) date_part(field,source) datepart(field,source)
date_add(start,days) dateadd(start,days) date_sub(start,days) datediff(end,start) date_diff(end,start)
add_months(start,months) months_between(date1,date2,roundOff=True) last_day(date) next_day(date,$dayOfWeek)
trunc(date,$format) date_trunc($format,timestamp) date_format(date,$format) make_date(year,month,day)
make_timestamp(years,months,days,hours,mins,secs,timezone=None)
make_dt_interval(days=0,hours=0,mins=0,secs=0) make_ym_interval(years=0,months=0)
to_date(col,$format=None) try_to_date(col,$format=None) to_timestamp(col,$format=None)
try_to_timestamp(col,format=None) to_timestamp_ltz(timestamp,format=None) to_timestamp_ntz(timestamp,format=None)
unix_timestamp(timestamp=None,$format=None) to_unix_timestamp(timestamp,format=None)
from_unixtime(timestamp,$format=None) unix_date(col) unix_seconds(col) unix_millis(col) unix_micros(col)
date_from_unix_date(days) timestamp_seconds(col) timestamp_millis(col) timestamp_micros(col)
from_utc_timestamp(timestamp,$tz) to_utc_timestamp(timestamp,$tz)
timestamp_add($unit,quantity,ts)→timestampadd timestamp_diff($unit,start,end)→timestampdiff

array(*cols) size(col) cardinality(col) array_size(col) array_contains(col,$value) array_position(col,$value)
array_remove(col,$element) array_append(col,$value) array_prepend(col,$value) array_compact(col)
array_distinct(col) array_union(col1,col2) array_intersect(col1,col2) array_except(col1,col2) arrays_overlap(a1,a2)
array_join(col,$delimiter,$null_replacement=None) array_min(col) array_max(col) array_repeat(col,count)
arrays_zip(*cols) flatten(col) reverse(col) sequence(start,stop,step=None) slice(x,start,length)
sort_array(col,asc=True) array_sort(col,comparator=None) element_at(col,$extraction)
try_element_at(col,extraction) get(col,index) struct(*cols) named_struct(*cols)
create_map(*cols)→map map_from_arrays(col1,col2) map_from_entries(col) map_concat(*cols)
map_keys(col) map_values(col) map_entries(col) map_contains_key(col,$value)
transform(col,f) filter(col,f) exists(col,f) forall(col,f) zip_with(left,right,f)
aggregate(col,initialValue,merge,finish=None) reduce(col,initialValue,merge,finish=None)
transform_keys(col,f) transform_values(col,f) map_filter(col,f) map_zip_with(col1,col2,f)
explode(col) explode_outer(col) posexplode(col) posexplode_outer(col) inline(col) inline_outer(col) stack(*cols)
get_json_object(col,$path) json_tuple(col,*$fields) json_array_length(col) json_object_keys(col)
from_json(col,$schema,options=None) to_json(col,options=None) schema_of_json($json,options=None)

count(col) count_if(col) approx_count_distinct(col,rsd=None) approxCountDistinct(col,rsd=None)→approx_count_distinct
sum(col) avg(col) mean(col)→avg product(col) min(col) max(col) min_by(col,ord,k=None) max_by(col,ord,k=None)
first(col,ignorenulls=False) last(col,ignorenulls=False) any_value(col,ignoreNulls=None)
first_value(col,ignoreNulls=None) last_value(col,ignoreNulls=None) collect_list(col) array_agg(col) collect_set(col)
listagg(col,$delimiter=None) string_agg(col,$delimiter=None) bool_and(col) bool_or(col) every(col) some(col)
bit_and(col) bit_or(col) bit_xor(col) std(col) stddev(col) stddev_samp(col) stddev_pop(col)
variance(col) var_samp(col) var_pop(col) skewness(col) kurtosis(col) corr(col1,col2)
covar_pop(col1,col2) covar_samp(col1,col2) regr_slope(y,x) regr_intercept(y,x) median(col)
mode(col,deterministic=False) percentile(col,percentage,frequency=1)
percentile_approx(col,percentage,accuracy=10000) approx_percentile(col,percentage,accuracy=10000)
grouping(col) grouping_id(*cols) monotonically_increasing_id() spark_partition_id()

row_number() rank() dense_rank() percent_rank() cume_dist() ntile(n) nth_value(col,offset,ignoreNulls=False)
lag(col,offset=1,$default=None) lead(col,offset=1,$default=None)
"""


def argument_syntax(value: Any, is_value: bool = False) -> s.Syntax:
    from engine.sql.functions.special import lambda_syntax
    from engine.sql.types import DataType

    if isinstance(value, str) and not is_value:
        return s.named(value)
    if isinstance(value, DataType):
        return s.Literal(value.json())
    if isinstance(value, dict):  # options
        return s.call(
            "map",
            *[s.Literal(str(it).lower() if isinstance(it, bool) else str(it)) for pair in value.items() for it in pair],
        )
    return lambda_syntax(value) if callable(value) and not isinstance(value, Column) else value_syntax(value)


def _function(name: str, written: str, target: str) -> Callable[..., Column]:
    parameters, values = [], set(re.findall(r"\$(\w+)", written))
    for star, own, default in re.findall(r"(\*?)\$?(\w+)(?:=([^,]+))?", written):
        kind = inspect.Parameter.VAR_POSITIONAL if star else inspect.Parameter.POSITIONAL_OR_KEYWORD
        parameters.append(
            inspect.Parameter(own, kind, default=ast.literal_eval(default) if default else inspect.Parameter.empty)
        )
    signature = inspect.Signature(parameters)

    def function(*args: Any, **kwargs: Any) -> Column:
        try:
            bound = signature.bind(*args, **kwargs)
        except TypeError as error:
            raise TypeError(f"{name}{signature}: {error}") from None
        bound.apply_defaults()
        given = [
            (it, value)
            for it in parameters
            for value in (
                flattened(bound.arguments[it.name]) if it.kind == it.VAR_POSITIONAL else [bound.arguments[it.name]]
            )
        ]
        while given and given[-1][0].default is None and given[-1][1] is None:
            given.pop()
        return Column(s.call(target or name, *[argument_syntax(value, it.name in values) for it, value in given]))

    function.__name__ = function.__qualname__ = name
    function.__doc__ = f"Spark SQL's `{target or name}`, as a column."
    function.__signature__ = signature  # type: ignore[attr-defined]
    return function


def functions() -> dict[str, Callable[..., Column]]:
    return {found[0]: _function(*found) for found in re.findall(r"(\w+)\((\S*)\)(?:→(\w+))?", _SIGNATURES)}
