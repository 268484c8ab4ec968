# Sourced by every stage. Moves to the top of the repository.
set -euo pipefail
shopt -s inherit_errexit
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# What .ci/install leaves on the machine.
tools=${XDG_CACHE_HOME:-$HOME/.cache}/nbayes-ci
export NBAYES_ENV=$tools/current

# What the stages build.
work=$PWD/.ci/build
mkdir -p "$work"

export MAKEFLAGS=${MAKEFLAGS:--j$(nproc)}
# Idle BLAS threads spin, which takes a core from another stage.
export OPENBLAS_NUM_THREADS=1
# $tools/compilers holds ccache under each compiler's name, so an install that
# repeats another one's commands, in whatever folder, compiles nothing.
export PATH=$tools/compilers:$PATH CCACHE_DIR=$tools/ccache CCACHE_NOHASHDIR=1

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# Makes $work/$1 anew, and prints its path.
fresh_folder() {
  rm -rf "${work:?}/$1"
  mkdir "$work/$1"
  echo "$work/$1"
}

# The files that a commit of everything would hold, by git's patterns.
source_files() {
  git ls-files --cached --others --exclude-standard -- "$@"
}

# Makes $work/$1 a copy of those files, and prints its path.
copy_sources() {
  local copy
  copy=$(fresh_folder "$1")
  source_files | tar --create --files-from=- | tar --extract --directory="$copy"
  echo "$copy"
}

# Runs a command with no network but the loopback.
offline() {
  unshare --net bash -c 'ip link set lo up && exec "$@"' offline "$@"
}

# Runs the function $1, unless it has succeeded on these very sources. A stage
# that asks while another is at it waits.
once() (
  flock 9
  state=$(source_files | xargs sha1sum | sha1sum)
  if ! grep -qsxF "$state" "$work/$1.done"; then
    rm -f "$work/$1.done"
    "$1" 9>&-
    echo "$state" >"$work/$1.done"
  fi
) 9>"$work/$1.lock"

# install_package NAME ARGUMENT...: R CMD INSTALL into a new $work/NAME-library,
# with its output in $work/NAME-install.log. A compiler's warning is a failure.
install_package() {
  local log=$work/$1-install.log
  if ! R CMD INSTALL --library="$(fresh_folder "$1-library")" "${@:2}" \
    >"$log" 2>&1; then
    cat "$log"
    fail "nbayes does not install"
  fi
  if grep -E -m 20 'warning:|^Warning' "$log"; then
    fail "the install gives warnings: see $log"
  fi
}

# Puts the R of the conda environment $1 first.
use_r() {
  export PATH=$tools/compilers:$tools/$1/bin:$PATH
  unset R_LIBS
}

build_for_system_r() {
  install_package system "$(copy_sources system-sources)"
}

# Debian's R, with nbayes installed.
use_system_build() {
  once build_for_system_r
  export R_LIBS=$work/system-library:$tools/system-library
}

build_tarball() {
  local sources
  sources=$(copy_sources tarball-sources)
  use_r current
  cd "$(fresh_folder tarball)"
  offline R CMD build "$sources"
  # R CMD check reads the objects' symbols from the installed package.
  export _R_SHLIB_BUILD_OBJECTS_SYMBOL_TABLES_=true
  install_package current nbayes_*.tar.gz
}

# The current R, with nbayes installed from its source package in $work/tarball.
use_current_build() {
  once build_tarball
  use_r current
  export R_LIBS=$work/current-library
}

# build_core NAME COMPILER FLAGS: builds the core's tests as $work/NAME/core-tests.
build_core() {
  make --silent --keep-going --file=tests/cpp/Makefile tests \
    OUT=".ci/build/$1" CXX="$2" FLAGS="$3"
}

address_flags="-O1 -gline-tables-only -fPIC -D_GLIBCXX_ASSERTIONS \
  -fsanitize=address,undefined -fno-sanitize-recover=all"

build_address_core() { build_core address clang++ "$address_flags"; }
