"""The scripts, around a stand-in for CMake and the synthetic program."""

import os
import re
import shutil
import subprocess
import sys

import pytest


@pytest.fixture
def run_script(tmp_path, folders):
    root, built = folders
    build, tools = tmp_path / "a build", tmp_path / "tools"
    build.mkdir()
    tools.mkdir()
    (build / "launchbench").symlink_to(built / "synthetic_bench")
    if (root / "build/venv").exists():
        (build / "venv").symlink_to(root / "build/venv")
    (tools / "cmake").write_text("#!/bin/sh\necho cmake version 3.25.0\n")
    (tools / "cmake").chmod(0o755)

    def run(*arguments, **env):
        env |= {"LAUNCHBENCH_BUILD": str(build), "PATH": f"{tools}:{os.environ['PATH']}"}
        command = [root / "scripts/run", *arguments]
        options = {"cwd": tmp_path, "capture_output": True, "text": True}
        return subprocess.run(command, env=os.environ | env, check=False, **options), build

    return run


def test_a_run_is_saved_by_gpu_and_time_and_reported(run_script, synthetic):
    done, build = run_script("--benchmark_filter=^depth", "--benchmark_format=json")
    assert done.returncode == 0, done.stderr
    assert list(synthetic.parse(done.stdout).by_name) == ["depth/kernel"]
    assert len(list(build.glob("results/synthetic-gpu-2*-gpu0.json"))) == 1
    assert "Synthetic GPU" in (build / "report/index.html").read_text()


def test_the_users_output_name_is_kept(run_script, tmp_path):
    done, build = run_script("--benchmark_filter=^depth", "--benchmark_out", "my [run] {gpu}.json")
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "my [run] 0.json").exists()
    assert (build / "report/index.html").exists()
    assert not (build / "results").exists()


def test_with_arguments_no_gpu_is_an_error(run_script):
    done, build = run_script("--quick", SYNTHETIC_GPUS="0")
    assert done.returncode == 3
    assert not (build / "report").exists()


def test_a_missing_nvcc_says_what_to_install(run_script):
    done, _ = run_script(CUDACXX="absent-nvcc")
    assert done.returncode == 1
    assert "Install the CUDA Toolkit" in done.stderr


def stand_in(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


def python_libraries(folder, **versions):
    recent = {"jinja2": "3.0.3", "matplotlib": "3.6.0", "numpy": "2.0.0", "rich": "13.0.0"}
    for name, number in (recent | versions).items():
        (folder / f"{name}.py").touch()
        (folder / f"{name}-{number}.dist-info").mkdir()
        (folder / f"{name}-{number}.dist-info/METADATA").write_text(f"Version: {number}\n")


@pytest.fixture
def set_up(tmp_path, folders):
    """Runs commands after setup.sh, with tmp_path's tools and libraries. pip only echoes."""

    def run(commands):
        script = f'source scripts/setup.sh; venv_install() {{ echo "pip: $*"; }}; {commands}'
        env = {key: value for key, value in os.environ.items() if key != "CUDACXX"} | {
            "PATH": f"{tmp_path}/tools:{os.environ['PATH']}",
            "PYTHONPATH": str(tmp_path),
            "CUDA_HOME": str(tmp_path / "cuda"),
            "LAUNCHBENCH_BUILD": str(tmp_path / "build"),
        }
        options = {"cwd": folders[0], "env": env, "capture_output": True, "text": True}
        return subprocess.run(["bash", "-euo", "pipefail", "-c", script], check=False, **options)

    return run


@pytest.mark.parametrize(("version", "is_used"), [("3.5.1", False), ("3.10.0rc1", True)])
def test_a_library_that_is_too_old_is_not_used(tmp_path, set_up, version, is_used):
    python_libraries(tmp_path, matplotlib=version)
    assert ("matplotlib>=3.6" in set_up("need_python").stdout) is not is_used


@pytest.mark.parametrize(
    ("pytest_version", "jsonschema", "is_used"),
    [("6.2.5", "4.10.3", False), ("7.2.1", "3.2.0", False), ("7.2.1", "4.10.3", True)],
)
def test_a_test_library_that_is_too_old_is_not_used(
    tmp_path, set_up, pytest_version, jsonschema, is_used
):
    python_libraries(tmp_path, pytest=pytest_version, jsonschema=jsonschema)
    done = set_up('need_test_python; echo "$python"')
    assert done.returncode == 0, done.stderr
    assert done.stdout.endswith("/build/venv/bin/python\n") is not is_used


def test_an_old_nvcc_gives_way_to_the_toolkits_or_is_named(tmp_path, set_up):
    says = "echo 'Copyright (c) 2005-2021'; echo 'Cuda compilation tools, release {0}, V{0}.119'"
    stand_in(tmp_path / "tools/nvcc", says.format("11.5"))
    refused = set_up("need_nvcc")
    assert refused.returncode == 1
    assert f"{tmp_path}/tools/nvcc is too old. Install the CUDA Toolkit" in refused.stderr
    stand_in(tmp_path / "cuda/bin/nvcc", says.format("12.0"))
    assert set_up("need_nvcc; command -v nvcc").stdout == f"{tmp_path}/cuda/bin/nvcc\n"


def test_an_old_cmake_is_replaced_and_python_is_not(tmp_path, set_up):
    stand_in(tmp_path / "tools/cmake", "echo cmake version 3.22.1")
    assert set_up("need_cmake").stdout == "pip: cmake>=3.25\n"
    stand_in(tmp_path / "tools/python3", "echo the system python")
    for name in ("cmake", "ctest", "python3"):
        stand_in(tmp_path / "build/venv/bin" / name, f"echo {name} version 4.1.0")
    printed = set_up("need_cmake; cmake; ctest; python3").stdout
    assert printed == "cmake version 4.1.0\nctest version 4.1.0\nthe system python\n"


def test_the_cpp_libraries_that_are_too_old_are_fetched_without_git(tmp_path, set_up):
    ubuntu_22_04 = {"benchmark": "1.6.1", "fmt": "8.1.1", "nlohmann_json": "3.10.5"}
    for name, version in (ubuntu_22_04 | {"CLI11": "2.1.2", "GTest": "1.11.0"}).items():
        (tmp_path / f"{name}Config.cmake").touch()
        (tmp_path / f"{name}ConfigVersion.cmake").write_text(
            f"set(PACKAGE_VERSION {version})\n"
            f"if(NOT PACKAGE_FIND_VERSION VERSION_GREATER {version})\n"
            "set(PACKAGE_VERSION_COMPATIBLE TRUE)\nendif()\n"
        )
    (tmp_path / "FindThreads.cmake").touch()
    (tmp_path / "FetchContent.cmake").write_text(
        'function(FetchContent_Declare)\nmessage("${ARGV}")\nendfunction()\n'
        "function(FetchContent_MakeAvailable)\nendfunction()\n"
    )
    done = set_up(
        'cmake "-DCMAKE_MODULE_PATH=$PYTHONPATH" "-DCMAKE_PREFIX_PATH=$PYTHONPATH" '
        "-DCMAKE_FIND_USE_{CMAKE_ENVIRONMENT,SYSTEM_ENVIRONMENT}_PATH=OFF "
        "-DLAUNCHBENCH_TESTS=ON -P cmake/dependencies.cmake"
    )
    archive = r"^(\w+);SYSTEM;URL;https://\S+\.tar\.gz;URL_HASH;SHA256=[0-9a-f]{64}$"
    assert re.findall(archive, done.stderr, re.MULTILINE) == ["benchmark", "fmt"], done.stderr


@pytest.mark.parametrize("arguments", ["", "absent", "step", "own_kernel own_main"])
def test_building_an_example_needs_one_name(set_up, arguments):
    done = set_up(f"scripts/example {arguments}")
    assert done.returncode == 1
    assert "give the name of a C++ program in examples/" in done.stderr


def test_the_wheel_without_micromamba_says_what_to_do(tmp_path, folders):
    for tool in ("bash", "cmp", "dirname", "mkdir", "rm"):
        (tmp_path / tool).symlink_to(shutil.which(tool))
    env = {"PATH": str(tmp_path), "LAUNCHBENCH_BUILD": str(tmp_path / "build")}
    command = [folders[0] / "scripts/wheel"]
    done = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert "micromamba was not found" in done.stderr
    assert "pip install ." in done.stderr


def test_run_hands_watch_its_arguments_and_returns_its_status(run_script, tmp_path, folders):
    (tmp_path / "a build/launchbench").unlink()
    (tmp_path / "a build/launchbench").symlink_to(folders[1] / "launchbench")
    done, build = run_script("watch", "--", "sh", "-c", 'echo "$#"; exit 6', "sh", "one")
    assert (done.returncode, done.stdout) == (6, "1\n")
    assert not (build / "report").exists()


def test_install_makes_the_package_importable_and_the_commands_work(tmp_path, folders, set_up):
    if not (folders[1] / "python").exists():
        pytest.skip("this build has no Python package")
    build, venv = tmp_path / "build", tmp_path / "my venv"
    stand_in(build / "launchplot", "echo plotted")
    for name in ("launchbench", "python"):
        (build / name).symlink_to(folders[1] / name)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    done = set_up(
        f"unset PYTHONPATH; . '{venv}/bin/activate'; scripts/install; scripts/install; cd /; "
        "python -c 'import launchbench'; launchplot; launchbench watch echo watched"
    )
    assert (done.returncode, done.stdout) == (0, "plotted\nwatched\n"), done.stderr
