"""What an editor sees of the stages, and which values their parameters take."""

import importlib
import inspect
import io
import json
import pickle

import pytest
from pyspark.ml.classification import LogisticRegression, RandomForestClassifier
from pyspark.ml.clustering import KMeans
from pyspark.ml.feature import Tokenizer
from pyspark.ml.param import Param, Params
from pyspark.ml.param.shared import HasInputCol, HasMaxIter
from pyspark.ml.util import MLReadable, MLWritable

from engine.core.errors import InputError
from mllib.ml import shared, stored_names
from mllib.ml.builtin_stage import BuiltInStage
from mllib.ml.trees import TreeModel
from tests.mllib.ml import data, parameter_values

STAGES = {}
STORED_NAMES = {}
for module_name in stored_names.DEFINING_MODULES:
    for name, value in vars(importlib.import_module(module_name)).items():
        if inspect.isclass(value) and issubclass(value, BuiltInStage):
            STAGES[name] = value
            STORED_NAMES[value] = f"{module_name}:{name}"
MIXINS = [getattr(shared, name) for name in shared.__all__ if name.startswith("Has")]

each_stage = pytest.mark.parametrize("stage_class", STAGES.values(), ids=STAGES)


@each_stage
def test_the_constructor_and_set_params_show_each_parameter_with_its_default(stage_class):
    stage = stage_class()
    if not stage.params:
        assert stage_class.__name__ == "PipelineModel"
        return
    for method in (stage_class, stage.setParams):
        shown = inspect.signature(method).parameters
        assert sorted(shown) == [param.name for param in stage.params]
        for param in stage.params:
            is_constant = (
                stage.hasDefault(param) and not callable(param.default) and not isinstance(param.default, list)
            )
            assert repr(shown[param.name].default) == repr(param.default if is_constant else None)
            assert shown[param.name].annotation is not inspect.Parameter.empty


@pytest.mark.parametrize("stage_class", [*STAGES.values(), *MIXINS], ids=lambda stage_class: stage_class.__name__)
def test_each_parameter_has_a_getter_and_a_setter_that_are_written_out(stage_class):
    stage = stage_class()
    for param in stage.params:
        suffix = param.name[0].upper() + param.name[1:]
        if suffix == "NumTrees" and isinstance(stage, TreeModel):  # there, getNumTrees is a property
            continue
        getter, setter = getattr(stage, f"get{suffix}"), getattr(stage, f"set{suffix}")
        assert (getter.__name__, setter.__name__) == (f"get{suffix}", f"set{suffix}")
        assert getter.__doc__ and setter.__doc__
        assert setter(None) is stage and stage.isSet(param)
        stage._paramMap[param] = marker = [object()]
        assert getter() is marker
        stage.clear(param)


@each_stage
def test_a_stage_has_a_docstring_and_few_base_classes(stage_class):
    assert vars(stage_class)["__doc__"]
    assert len(stage_class.__mro__) <= (12 if issubclass(stage_class, TreeModel) else 10)


@each_stage
def test_a_stage_is_saved_under_the_name_that_pyspark_gives_it(stage_class):
    assert stored_names.name_of(stage_class) == STORED_NAMES[stage_class]
    assert stored_names.class_named(STORED_NAMES[stage_class]) is stage_class
    assert issubclass(stage_class, MLWritable) and issubclass(stage_class, MLReadable)


def accepts(stage, name, value):
    try:
        stage.setParams(**{name: value})
    except InputError as error:
        assert f"{name} must be" in str(error)
        return False
    return True


# Spark lets these be set, though nothing can be learnt in no iterations.
REFUSED_ONLY_HERE = {"ALS.maxIter": [0], "GBTClassifier.maxIter": [0], "GBTRegressor.maxIter": [0]}


@pytest.mark.parametrize(
    ("stage_name", "name", "converter", "accepted_by_spark"),
    [pytest.param(*line, id=f"{line[0]}.{line[1]}") for line in parameter_values.recorded()],
)
def test_a_parameter_takes_the_values_that_spark_s_does(stage_name, name, converter, accepted_by_spark):
    stage = STAGES[stage_name]()
    accepted = [value for value in parameter_values.candidates(name, converter) if accepts(stage, name, value)]
    assert json.dumps(REFUSED_ONLY_HERE.get(f"{stage_name}.{name}", []) + accepted) == accepted_by_spark


@each_stage
def test_no_parameter_takes_a_value_of_the_wrong_type(stage_class):
    stage = stage_class()
    for param in stage.params:
        if param.name not in ("classifier", "estimator", "evaluator"):  # as in PySpark, a look-alike will do
            with pytest.raises(TypeError, match=param.name):
                stage.set(param, object())


@pytest.mark.parametrize(
    ("stage_name", "name", "value"),
    [
        ("CrossValidator", "numFolds", 1),
        ("CrossValidator", "parallelism", 0),
        ("OneVsRest", "parallelism", 0),
        ("TrainValidationSplit", "trainRatio", 1.5),
    ],
)
def test_the_stages_that_pyspark_writes_in_python_have_constraints_too(stage_name, name, value):
    assert not accepts(STAGES[stage_name](), name, value)


def test_a_wrong_choice_lists_the_right_ones():
    with pytest.raises(InputError, match="solver must be one of auto, row, block, not 'nonsense'"):
        KMeans(solver="nonsense")
    assert KMeans(initMode="RANDOM").getInitMode() == "random"


def test_a_share_of_the_features_may_have_an_exponent(spark):
    forests = [
        RandomForestClassifier(numTrees=2, featureSubsetStrategy=share).fit(data.small()) for share in ("0.5", "5e-1")
    ]
    assert forests[0].featureImportances == forests[1].featureImportances


def test_only_the_parameters_that_were_named_are_set():
    kmeans = KMeans(k=2, weightCol=None).setParams(maxIter=5)
    assert [param.name for param in kmeans.params if kmeans.isSet(param)] == ["k", "maxIter"]


def test_a_value_of_none_stands_for_the_default():
    assert LogisticRegression(maxIter=5).setMaxIter(None).getMaxIter() == 100


def test_a_subclass_s_own_parameter_is_taken_by_the_constructor():
    class Stemmer(Tokenizer):
        language = Param(Params._dummy(), "language", "whose endings to remove")

    assert Stemmer(inputCol="text", language="nl").getOrDefault("language") == "nl"


def test_a_stage_that_was_saved_under_looser_rules_loads_and_fits(spark, tmp_path):
    KMeans(solver="row").save(tmp_path / "saved")
    description = tmp_path / "saved/model.json"
    description.write_text(description.read_text().replace('"row"', '"nonsense"'))
    model = KMeans.load(tmp_path / "saved").fit(data.small())
    assert model.getSolver() == "nonsense" and model.transform(data.small()).count() == 5


@pytest.mark.parametrize(
    ("module", "name"),
    [
        ("mllib.ml.settings", "Setting"),
        ("mllib.ml.converters", "_is_number"),
        ("mllib.ml.converters", "_is_sequence"),
        ("mllib.ml.feature.numbers", "_are_rising"),
    ],
)
def test_a_stage_that_an_earlier_release_pickled_finds_its_parameters_checks(module, name):
    assert callable(pickle.Unpickler(io.BytesIO()).find_class(module, name))


def test_a_stage_is_an_instance_of_the_mixins_whose_parameters_it_has():
    class UsersMixin(HasInputCol):
        pass

    assert isinstance(Tokenizer(), HasInputCol)
    assert not isinstance(Tokenizer(), HasMaxIter | UsersMixin)
