def test_a_package_is_hidden_from_the_runners_that_are_told_to(new_context):
    def can_import(name):
        try:
            return bool(__import__(name))
        except ImportError:
            return False

    sc = new_context()
    sc.runtime.environment.hidden_packages = ("colorsys",)
    assert sc.parallelize(["colorsys", "wave"]).map(can_import).collect() == [False, True]
