# shellcheck shell=bash disable=SC2154  # $root and $build are setup.sh's
# Sourced after setup.sh: a folder outside the checkout, and the checks of what is installed there.

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work" || exit
cp -r "$root/results" .
unset PYTHONPATH

lists() { "$1" --benchmark_list_tests | grep -Fx "$2" >/dev/null || die "$1 does not list $2"; }

# Leaving out the byte code saves most of the time that matplotlib takes to install.
pip_install() { quietly venv/bin/python -m pip install --no-compile "$@"; }

check_launchplot() {
  rm -rf report
  quietly venv/bin/launchplot report results -o report
  [ -s report/index.html ] || die "the installed launchplot made no report"
}

# The program and its mock driver are those that scripts/test built.
check_watch() {
  rm -f watched.json
  quietly "$1" watch -o watched.json -- "$build/mock_loop" 2
  python3 -c 'import json; assert json.load(open("watched.json"))["watched"][0]["launches"] == 2000' ||
    die "$1 watch did not count a program's launches"
}

check_launchbench() {
  check_launchplot
  check_watch venv/bin/launchbench
  quietly venv/bin/launchplot report watched.json -o report
  grep -q CLI11 venv/lib/*/site-packages/launchbench-*.dist-info/licenses/THIRD_PARTY_NOTICES ||
    die "the package lacks its libraries' notices"
  venv/bin/launchbench --help | grep -F -- --benchmark_filter >/dev/null || die "there is no help"
  lists venv/bin/launchbench depth/kernel
  "$(find venv -name launchbench-nested)" --version
  venv/bin/python -c 'import launchbench' # writes the byte code
  CUDA_VISIBLE_DEVICES='' venv/bin/python - <<'END'
import sys, time
began = time.process_time()  # other steps share the CPUs
import launchbench
took = time.process_time() - began
print(f"launchbench {launchbench.__version__} imports in {took:.3f} s")
assert took < 0.2
try:
    launchbench.measure(int)
except launchbench.NoGpuError:
    sys.exit()
sys.exit("measuring with no GPU raised nothing")
END
}
