#!/usr/bin/env bash
# Packages the workspace, installs the command from those packages and from the repository's git
# URL, and runs `demo` with each outside the checkout. The git install takes the last commit.
#
#   tools/check-packages.sh [--quick] [--verify] [-- FLAGS FOR cargo install]
#
#   --quick    Don't optimise: the builds are shorter, and each demo is much longer.
#   --verify   Have cargo also build every package on its own.
#
# All builds share CARGO_TARGET_DIR, which is target/packages by default.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

readonly REPOSITORY=$PWD
package_flags=(--no-verify)
install_flags=(--locked)
while (($# > 0)); do
    case $1 in
    --quick)
        # With these, the installs share the dependencies that verifying builds.
        export CARGO_PROFILE_DEV_OPT_LEVEL=0 CARGO_PROFILE_DEV_DEBUG=false CARGO_INCREMENTAL=0
        install_flags+=(--debug --config 'profile.dev.package."*".opt-level=0')
        ;;
    --verify) package_flags=() ;;
    --)
        install_flags+=("${@:2}")
        break
        ;;
    *)
        echo "usage: $0 [--quick] [--verify] [-- FLAGS FOR cargo install]" >&2
        exit 2
        ;;
    esac
    shift
done

mkdir -p "${CARGO_TARGET_DIR:=target/packages}"
CARGO_TARGET_DIR=$(cd "$CARGO_TARGET_DIR" && pwd)
export CARGO_TARGET_DIR
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

step() { printf '\n== %s\n' "$*"; }

# Installs from the source that the other arguments give, and runs the demo in an empty folder.
install_and_run() {
    local root="$work/$1"
    cargo install "${install_flags[@]}" --root "$root" "${@:2}"
    (cd "$root" && MIMIQUE_CACHE="$root/cache" bin/mimique demo --offline)
    test -s "$root/demo/animated.glb"
}

step "Package"
rm -rf "$CARGO_TARGET_DIR/package"
cargo package --workspace --locked --allow-dirty ${package_flags[@]+"${package_flags[@]}"}

step "Install from the packages"
mkdir "$work/sources"
cd "$work/sources"
# No registry has these versions yet, so each package is pointed at the others.
echo "[patch.crates-io]" >"$work/patch.toml"
for package in "$CARGO_TARGET_DIR"/package/*.crate; do
    tar -xzf "$package"
    folder=$(basename "$package" .crate)
    name=${folder%%-[0-9]*}
    if grep -q '^publish = false' "$folder/Cargo.toml"; then
        continue
    fi
    for file in README.md LICENSE-APACHE LICENSE-MIT; do
        cmp "$folder/$file" "$REPOSITORY/$file"
    done
    if [[ $name == mimique ]]; then
        command_folder=$PWD/$folder
    else
        echo "$name = { path = \"$PWD/$folder\" }" >>"$work/patch.toml"
    fi
done
cd "$command_folder"
# This writes the patches into the package's lock file, and leaves its other versions alone.
cargo update --quiet --workspace --config "$work/patch.toml"
install_and_run packages --path . --config "$work/patch.toml"

step "Install from git"
cd "$work"
install_and_run git --git "file://$REPOSITORY" mimique

step "Both installs ran the demo"
