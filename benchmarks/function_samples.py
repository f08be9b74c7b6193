"""A typical call of every built-in function, and the table that it is called on."""

# The table's columns, as SQL of `id`, which counts the rows.
UNTIMED = {"unwrap_udt"}  # SQL cannot make its argument, and it only changes a type
COLUMNS = {
    "id": "id",
    "team": "int(id % 1000)",
    "n": "int(id * 7919 % 100000)",
    "small": "int(id % 12 + 1)",
    "flag": "id % 3 = 0",
    "x": "id * 7919 % 1000003 / 100",
    "unit": "id % 1000 / 1001",
    "price": "cast(id * 7919 % 1000003 / 100 as decimal(15, 2))",
    "word": "concat('Word', id % 5000)",
    "line": "concat('The oak ', id % 977, ', an elm, and ', id % 13, ' ash trees!')",
    "digits": "string(id * 7919 % 1000003)",
    "hexadecimal": "hex(id * 7919)",
    "encoded": "base64(concat('Word', id))",
    "url": "concat('oak%2C+elm+%26+', id)",
    "link": "concat('https://trees', id % 50, '.example/oak?age=', id)",
    "vector": "array(float(id % 7), float(id % 5), float(1))",
    "pairs": "concat('a:', id, ',b:', id % 7)",
    "bytes": "binary(concat('Word', id))",
    "json": """concat('{"id":', id, ',"user":{"tier":"t', id % 5, '"}}')""",
    "csv": "concat(id, ',Word', id % 5000)",
    "xml": "concat('<tree><id>', id % 9999, '</id><kind>oak</kind></tree>')",
    "secret": "aes_encrypt(concat('Word', id), '0123456789abcdef')",
    "sketch": "unhex(concat('0201070C03000108', lpad(hex(id % 251), 2, '0'), '2FF90D'))",
    "json_list": "concat('[', id, ',1,2]')",
    "d": "date_add(date'2020-01-01', int(id % 2000))",
    "ts": "timestamp_seconds(1600000000 + id * 97)",
    "date_text": "string(date_add(date'2020-01-01', int(id % 2000)))",
    "time_text": "string(timestamp_seconds(1600000000 + id * 97))",
    "items": "array(int(id % 7), int(id % 5), int(id % 3), 1, 4)",
    "others": "array(int(id % 2), 3, 9)",
    "words": "array('oak', concat('elm', id % 50), 'ash')",
    "records": "array(named_struct('k', 'a', 'v', id), named_struct('k', 'b', 'v', id + 1))",
    "record": "named_struct('k', concat('k', id % 12), 'v', id)",
    "mapping": "map('a', id, 'b', id % 7)",
}

# The arguments, and the functions that are called with them.
_OF_EACH_ROW = {
    "": "pi e current_timestamp now current_date curdate localtimestamp current_timezone"
    " monotonically_increasing_id spark_partition_id input_file_name input_file_block_start input_file_block_length"
    " current_user user session_user current_catalog current_database current_schema",
    "7": "rand random randn randstr uuid",
    "n": "isnull isnotnull nullifzero zeroifnull typeof boolean negative negate positive abs bitwise_not bit_count"
    " char chr bin hex date_from_unix_date",
    "small": "tinyint smallint space factorial",
    "id": "timestamp_seconds timestamp_millis timestamp_micros from_unixtime",
    "n, small": "equal_null coalesce ifnull nvl nullif greatest least mod pmod try_mod try_add try_subtract"
    " try_multiply shiftleft shiftright shiftrightunsigned array struct make_ym_interval make_dt_interval"
    " bit_get getbit make_interval try_make_interval",
    "n, small, 0": "nvl2",
    "flag, n, small": "if",
    "n >= 0": "assert_true",
    "x": "isnan string sqrt cbrt degrees radians sin cos tan cot csc sec atan asinh acosh log log2 log10 ln log1p"
    " sign signum rint ceil ceiling floor",
    "unit": "exp expm1 asin acos atanh sinh cosh tanh",
    "x, unit": "nanvl atan2 pow power hypot",
    "x, 1": "round bround format_number",
    "x, 0, 10000, 20": "width_bucket",
    "price, small": "try_divide",
    "digits": "int bigint float double decimal luhn_check",
    "digits, 10, 16": "conv",
    "line": "ascii length len char_length character_length octet_length bit_length upper ucase lower lcase initcap"
    " trim ltrim rtrim btrim reverse binary md5 sha sha1 crc32 base64 url_encode sentences",
    "line, 5": "left right",
    "line, 5, 8": "substring substr",
    "line, 256": "sha2",
    "line, 'elm'": "contains startswith endswith instr",
    "'elm', line": "locate position find_in_set",
    "line, 'elm', 'fir'": "replace translate",
    "line, 'fir', 5": "overlay",
    "line, ',', 2": "substring_index split_part",
    "line, '%elm%'": "like ilike",
    "line, '([0-9]+)'": "rlike regexp regexp_like regexp_extract regexp_extract_all regexp_count regexp_substr"
    " regexp_instr",
    "line, '(\\\\w+) (\\\\d+)', '$2 $1'": "regexp_replace",
    "line, '\\\\W+'": "split",
    "line, 'UTF-8'": "encode",
    "bytes, 'UTF-8'": "decode",
    "word": "soundex to_base32 from_base32",
    "word, 3": "repeat",
    "word, 12, '*'": "lpad rpad",
    "word, 'Ward12'": "levenshtein jaro_winkler_similarity",
    "'-', word, line": "concat concat_ws",
    "small % 2 + 1, word, line": "elt",
    "'%s-%07d %.1f', word, n, x": "format_string printf",
    "hexadecimal": "unhex to_binary try_to_binary",
    "encoded": "unbase64",
    "url": "url_decode try_url_decode mask quote",
    "link, 'HOST'": "parse_url try_parse_url",
    "id, line": "hash xxhash64",
    "bytes": "is_valid_utf8 make_valid_utf8 validate_utf8 try_validate_utf8",
    "vector": "vector_norm vector_normalize",
    "vector, vector": "vector_inner_product vector_l2_distance vector_cosine_similarity",
    "'Europe/Paris', 'Asia/Tokyo', ts": "convert_timezone",
    "pairs": "str_to_map",
    "price, 'S99,999.00'": "to_char to_varchar",
    "digits, '9999999'": "to_number try_to_number",
    "word, '0123456789abcdef'": "hmac aes_encrypt try_aes_decrypt",
    "secret, '0123456789abcdef'": "aes_decrypt",
    "1, 100": "uniform",
    "csv, 'id long, word string'": "from_csv",
    "'1,oak'": "schema_of_csv",
    "xml, 'id long, kind string'": "from_xml",
    "'<tree><id>1</id></tree>'": "schema_of_xml",
    "xml, 'tree/id/text()'": "xpath xpath_string xpath_boolean xpath_double xpath_number xpath_float xpath_long"
    " xpath_int xpath_short",
    "sketch": "hll_sketch_estimate",
    "sketch, sketch": "hll_union",
    "interval 1 hour, ts": "time_bucket",
    "named_struct('start', ts, 'end', ts)": "window_time",
    "d": "year quarter month day dayofmonth dayofweek weekday dayofyear weekofyear dayname monthname last_day"
    " unix_date",
    "d, small": "date_add dateadd date_sub add_months",
    "d, date'2021-06-15'": "datediff date_diff months_between",
    "d, 'Mon'": "next_day",
    "d, 'month'": "trunc",
    "2024, small, small": "make_date",
    "2024, small, small, small, 0, 0": "make_timestamp make_timestamp_ltz make_timestamp_ntz try_make_timestamp"
    " try_make_timestamp_ltz try_make_timestamp_ntz",
    "ts": "hour minute second unix_seconds unix_millis unix_micros",
    "'hour', ts": "date_trunc date_part datepart",
    "hour FROM ts": "extract",
    "hour, small, ts": "timestampadd",
    "hour, ts, timestamp'2021-06-15 00:00:00'": "timestampdiff",
    "ts, 'EEEE d MMM yyyy'": "date_format",
    "ts, 'Europe/Paris'": "from_utc_timestamp to_utc_timestamp",
    "ts, '1 hour'": "window session_window",
    "date_text": "date",
    "date_text, 'yyyy-MM-dd'": "to_date try_to_date",
    "time_text": "timestamp unix_timestamp to_unix_timestamp",
    "time_text, 'yyyy-MM-dd HH:mm:ss'": "to_timestamp try_to_timestamp to_timestamp_ltz try_to_timestamp_ltz"
    " to_timestamp_ntz try_to_timestamp_ntz",
    "json, '$.user.tier'": "get_json_object",
    "json, 'id', 'user'": "json_tuple",
    "json, 'id long, user struct<tier: string>'": "from_json",
    "json": "json_object_keys",
    "json_list": "json_array_length",
    "'[1]'": "schema_of_json",
    "record": "to_json to_csv to_xml",
    "items": "size cardinality array_size array_distinct array_compact array_min array_max sort_array array_sort"
    " explode explode_outer posexplode posexplode_outer shuffle",
    "items, 2": "array_contains array_position array_remove array_append array_prepend get element_at try_element_at",
    "items, 2, 3": "slice array_insert",
    "items, others": "array_union array_intersect array_except arrays_overlap arrays_zip",
    "items, v -> v > 2": "transform filter exists forall",
    "items, 0, (total, v) -> total + v": "aggregate reduce",
    "items, others, (v, w) -> v + w": "zip_with",
    "array(items, others)": "flatten",
    "array('a', 'b', 'c'), others": "map_from_arrays",
    "words, '-'": "array_join",
    "n, 5": "array_repeat",
    "1, small": "sequence",
    "2, n, small": "stack",
    "records": "inline inline_outer map_from_entries",
    "'a', n, 'b', small": "map named_struct",
    "record, 'w', n": "with_field",
    "record, 'v'": "drop_fields",
    "mapping": "map_entries map_keys map_values",
    "mapping, 'a'": "map_contains_key",
    "mapping, map('c', id)": "map_concat",
    "mapping, (k, v) -> concat(k, v)": "transform_keys transform_values",
    "mapping, (k, v) -> v > 2": "map_filter",
    "mapping, mapping, (k, v, w) -> v + w": "map_zip_with",
}
_OF_EACH_GROUP = {
    "n": "count approx_count_distinct bit_and bit_or bit_xor first first_value any_value last last_value max min"
    " collect_list array_agg collect_set mode hll_sketch_agg",
    "sketch": "hll_union_agg",
    "items": "collect_union",
    "vector": "vector_sum vector_avg",
    "price": "sum avg mean try_sum try_avg",
    "x": "median variance var_samp var_pop stddev stddev_samp std stddev_pop skewness kurtosis",
    "unit": "product",
    "flag": "count_if bool_and every bool_or some any",
    "x, 0.9": "percentile percentile_disc percentile_approx approx_percentile",
    "x, n": "max_by min_by covar_pop covar_samp corr regr_slope regr_intercept regr_avgx regr_avgy regr_count"
    " regr_r2 regr_sxx regr_sxy regr_syy",
    "word, ','": "listagg string_agg",
}
_OF_EACH_WINDOW = {
    "": "row_number rank dense_rank percent_rank cume_dist",
    "4": "ntile",
    "n": "counter_diff",
    "n, 2": "lag lead nth_value",
}
_BETWEEN_OPERANDS = {
    ("n", "small"): "= < <= > >= <=> % div & | ^",
    ("price", "small"): "+ - * /",
    ("flag", "n > 9"): "and or",
}
_WRITTEN_OTHERWISE = {
    "not": "NOT flag",
    "unary-": "-n",
    "~": "~n",
    "[]": "items[2]",
    "in": "n IN (1, 20, 300)",
    "between": "n BETWEEN 20 AND 300",
    "when": "CASE WHEN flag THEN n ELSE small END",
    "raise_error": "if(n < 0, raise_error(word), n)",
}


def _queries() -> dict[str, str]:
    queries = {name: f"SELECT {expression} FROM samples" for name, expression in _WRITTEN_OTHERWISE.items()}
    for calls, query in [
        (_OF_EACH_ROW, "SELECT {} FROM samples"),
        (_OF_EACH_GROUP, "SELECT {} FROM samples GROUP BY team"),
        (_OF_EACH_WINDOW, "SELECT {} OVER (PARTITION BY team ORDER BY id) FROM samples"),
        ({"team": "grouping grouping_id"}, "SELECT {} FROM samples GROUP BY ROLLUP (team)"),
    ]:
        for arguments, names in calls.items():
            queries |= {name: query.format(f"{name}({arguments})") for name in names.split()}
    for (left, right), operators in _BETWEEN_OPERANDS.items():
        queries |= {operator: f"SELECT {left} {operator} {right} FROM samples" for operator in operators.split()}
    return queries


QUERIES = _queries()  # by the function's name
