import os

import pytest


@pytest.fixture(autouse=True, scope="session")
def private_compile_cache(tmp_path_factory):
    """Commands run by the tests keep their compiled programs out of the user's own cache."""
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))
