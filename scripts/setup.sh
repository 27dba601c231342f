# shellcheck shell=bash
# Sourced by the other scripts: finds or installs what they need, and builds.
# Everything goes to standard error, which leaves standard output to launchbench.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${LAUNCHBENCH_BUILD:-$root/build}
mkdir -p "$build"
build=$(cd "$build" && pwd)
venv=$build/venv

say() { printf '%s\n' "$*" >&2; }
die() { say "error: $*"; exit 1; }
have() { command -v "$1" >/dev/null; }

# Runs a command, and shows its output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) && return
  printf '%s\n' "$output" >"$build/setup.log"
  tail -n 60 <<<"$output" >&2
  return 1
}

# Takes DEBIAN_NAME:FEDORA_NAME pairs. Fails unless it is root, with apt-get or dnf.
install_packages() {
  [ "$(id -u)" = 0 ] || return 1
  if have apt-get; then
    say "Installing ${*%%:*}"
    quietly apt-get update &&
      quietly env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends "${@%%:*}"
  else
    have dnf && say "Installing ${*##*:}" && quietly dnf install -y "${@##*:}"
  fi
}

need_command() {
  have "$1" || install_packages "$2" || die "$1 was not found. Install the package ${2%%:*}."
}

# Takes the least version, and a command. Its version is the first that it prints.
is_at_least() {
  local version
  version=$("$2" --version 2>/dev/null | grep -Eom1 '[0-9]+(\.[0-9]+)+' | head -n 1)
  printf '%s\n' "$1" "$version" | sort -CV
}

need_nvcc() {
  local home=${CUDA_HOME:-/usr/local/cuda}
  # Ubuntu 22.04's own nvcc, 11.5, often stands before a newer toolkit's on the PATH.
  if ! is_at_least 12.0 "${CUDACXX:-nvcc}" && is_at_least 12.0 "$home/bin/nvcc"; then
    PATH=$home/bin:$PATH
  fi
  is_at_least 12.0 "${CUDACXX:-nvcc}" && return
  local fault="nvcc was not found"
  if have "${CUDACXX:-nvcc}"; then fault="$(command -v "${CUDACXX:-nvcc}") is too old"; fi
  die "$fault. Install the CUDA Toolkit, 12.0 or later" \
    "(NVIDIA's cuda-toolkit package, or conda-forge's cuda-nvcc, cuda-cudart-dev and" \
    "cuda-nvtx-dev), and put its bin/ on the PATH or set CUDACXX."
}

# Takes HEADER=PACKAGES. What is still missing afterwards, CMake fetches.
want_libraries() {
  local library prefix prefixes includes=() missing=()
  IFS=: read -ra prefixes <<<"${CMAKE_PREFIX_PATH:-}"
  for prefix in "${prefixes[@]}"; do includes+=("-I$prefix/include"); done
  for library; do
    printf '#if !__has_include(<%s>)\n#error\n#endif\n' "${library%%=*}" |
      "${CXX:-c++}" "${includes[@]}" -E -x c++ - >/dev/null 2>&1 || missing+=("${library#*=}")
  done
  [ ${#missing[@]} = 0 ] || install_packages "${missing[@]}" || true
}

# Takes an interpreter, and modules as NAME or NAME>=VERSION.
has_modules() {
  "$1" -c 'import importlib.metadata as metadata, importlib.util as util, re, sys
def numbers(version):
    return [int(each) for each in re.findall("[0-9]+", version)]
def has(name, least=""):
    is_found = util.find_spec(name.removeprefix("pytest-"))
    return is_found and (not least or numbers(metadata.version(name)) >= numbers(least))
sys.exit(sys.version_info < (3, 10) or not all(has(*each.split(">=")) for each in sys.argv[1:]))
' "${@:2}" 2>/dev/null
}

venv_install() {
  if ! has_modules "$venv/bin/python" pip; then
    need_command python3 python3:python3
    has_modules python3 || die "Python 3.10 or later is needed."
    has_modules python3 ensurepip || install_packages python3-venv:python3-pip ||
      die "Python can't make a venv. Install the package python3-venv."
    quietly python3 -m venv --clear "$venv" || die "could not make $venv"
  fi
  say "Installing into $venv: $*"
  quietly "$venv/bin/python" -m pip install "$@" || die "pip could not install: $*"
}

# Sets $python to an interpreter that has launchplot's libraries and the modules given, and writes
# build/launchplot, which runs the package from this checkout.
need_python() {
  local libraries
  mapfile -t libraries < <(grep '^dependencies' "$root/plotting/pyproject.toml" | grep -o '"[^"]*"' | tr -d '"')
  local modules=("${libraries[@]}" "$@")
  python=$(command -v python3 || true)
  if ! has_modules "$python" "${modules[@]}"; then
    python=$venv/bin/python
    has_modules "$python" "${modules[@]}" || venv_install "${modules[@]}"
  fi
  # shellcheck disable=SC2016  # the wrapper expands these when it runs
  printf '#!/usr/bin/env bash\nPYTHONPATH=%q${PYTHONPATH:+:$PYTHONPATH} exec %q -m launchplot "$@"\n' \
    "$root/plotting" "$python" >"$build/launchplot"
  chmod +x "$build/launchplot"
}

need_test_python() {
  need_python 'pytest>=7'
  # Only the schema's tests need jsonschema, only those of .zst files zstandard, and xdist only
  # saves time, so their lack alone does not force a venv and a network.
  if [ "$python" = "$venv/bin/python" ]; then
    need_python 'pytest>=7' 'jsonschema>=4' 'pytest-xdist>=3.2' zstandard
  elif has_modules "$python" jsonschema; then
    need_python 'pytest>=7' 'jsonschema>=4'
  fi
}

has_python_headers() {
  "$python" -c 'import os, sys, sysconfig
sys.exit(not os.path.exists(sysconfig.get_path("include") + "/Python.h"))'
}

# Fails if $python's headers, which the extension needs, are missing and can't be installed.
find_python_headers() {
  has_python_headers || { install_packages python3-dev:python3-devel && has_python_headers; }
}

need_cmake() {
  have cmake || install_packages cmake:cmake || true
  is_at_least 3.25 cmake && return
  is_at_least 3.25 "$venv/bin/cmake" || venv_install 'cmake>=3.25'
  # The venv's whole bin/ would also hide the user's python3, and so their PyTorch.
  mkdir -p "$build/cmake-bin"
  ln -sf "$venv/bin/cmake" "$venv/bin/ctest" "$build/cmake-bin"
  PATH=$build/cmake-bin:$PATH
}

# shellcheck disable=SC2120  # scripts/test gives it more libraries
need_toolchain() {
  need_nvcc
  need_command "${CXX:-c++}" g++:gcc-c++
  have ninja || need_command make make:make
  need_cmake
  want_libraries benchmark/benchmark.h=libbenchmark-dev:google-benchmark-devel \
    fmt/format.h=libfmt-dev:fmt-devel nlohmann/json.hpp=nlohmann-json3-dev:json-devel \
    CLI/CLI.hpp=libcli11-dev:cli11-devel "$@"
}

# Both take the source folder, the build folder and CMake's options.
configure() {
  local generator=()
  if [ ! -e "$2/CMakeCache.txt" ] && have ninja; then generator=(-G Ninja); fi
  say "Building in $2"
  quietly cmake -S "$1" -B "$2" "${generator[@]}" "${@:3}" || die "CMake could not configure the build"
}

compile() {
  configure "$@"
  quietly cmake --build "$2" --parallel "$(nproc)" || die "the build failed"
}

# The executable, build/launchplot and, if it can be built, the Python package.
build_product() {
  need_toolchain
  need_python
  if find_python_headers; then
    compile "$root" "$build" -DLAUNCHBENCH_PYTHON=ON "-DPython_EXECUTABLE=$python"
  else
    compile "$root" "$build" -DLAUNCHBENCH_PYTHON=OFF
    say "The Python package was not built: it needs Python's headers (the package python3-dev)."
  fi
}
