# Sourced by every stage. Moves to the top of the repository.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

export NBAYES_ENV=${XDG_CACHE_HOME:-$HOME/.cache}/nbayes-ci/current
export MAKEFLAGS=${MAKEFLAGS:--j$(nproc)}

# What the stages build. A stage that is run alone builds what it lacks;
# `rm -r .ci/build` makes it start again from the sources.
work=$PWD/.ci/build
system_library=$work/system-library
mkdir -p "$system_library"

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

copy_sources() {
  source_files | tar --create --files-from=- | tar --extract --directory="$1"
}

# Runs a command with no network but the loopback.
offline() {
  unshare --net bash -c 'ip link set lo up && exec "$@"' offline "$@"
}

use_current_r() {
  export PATH=$NBAYES_ENV/bin:$PATH
  unset R_LIBS
}

# Installs nbayes for the system R. The objects in src/ are used again.
use_system_build() {
  export R_LIBS=$system_library
  R CMD INSTALL . >"$work/install.log" 2>&1 || {
    cat "$work/install.log"
    fail "nbayes does not install"
  }
}

# Prints the path of the source package, which the current R builds.
tarball() {
  if ! compgen -G "$work/nbayes_*.tar.gz" >/dev/null; then
    (
      sources=$(fresh_folder sources)
      copy_sources "$sources"
      use_current_r
      cd "$work" && offline R CMD build "$sources"
    ) >&2 || fail "R CMD build"
  fi
  echo "$work"/nbayes_*.tar.gz
}
