import importlib.util
import linecache
import textwrap

import mockcuda as cuda
import pytest

import launchbench


@pytest.fixture(scope="session", autouse=True)
def started():
    cuda.start()
    cuda.launch()


@pytest.fixture(autouse=True)
def leaves_the_gpu_idle():
    yield
    cuda.synchronize()


@pytest.fixture
def counts():
    def count(function, *arguments):
        with launchbench.expect() as counted:
            function(*arguments)
        return counted

    return count


@pytest.fixture
def source():
    """The text of the line that a wait or an origin names."""
    return lambda place: linecache.getline(place.file, place.line).strip()


@pytest.fixture
def library(tmp_path):
    """Installs a module, and imports it."""

    def install(name, text):
        path = tmp_path / "site-packages" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("import mockcuda as cuda\n" + textwrap.dedent(text))
        spec = importlib.util.spec_from_file_location(path.stem, path)
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module

    return install
