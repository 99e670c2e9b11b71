#!/bin/sh
# The system packages that silt needs, by their names in Debian and Ubuntu.
#   packages.sh install GROUP...   installs those that are missing
#   packages.sh java               installs Maven and a Java that Spark can use, if they are missing
#   packages.sh check              fails, with advice, if a build tool is missing
set -eu

packages_of() {
    case $1 in
    build)
        echo gcc g++ cmake ninja-build libsimdjson-dev libzstd-dev liblz4-dev \
            libdeflate-dev zlib1g-dev libbrotli-dev libroaring-dev libxxhash-dev \
            libnghttp2-dev libprotobuf-c-dev protobuf-c-compiler libssl-dev libpq-dev \
            libcurl4-openssl-dev libexpat1-dev
        ;;
    test) echo libcmocka-dev libsnappy-dev openssl ieee-data postgresql ;;
    deb) echo dpkg-dev file git ;;
    installed) echo ccache pkg-config man-db zsh ;;
    postgres) echo postgresql ;;
    node) echo nodejs npm ;;
    python) echo python3 python3-venv ;;
    java)
        # Ubuntu 22.04's default is Java 11.
        if grep -qs jammy /etc/os-release; then
            echo openjdk-17-jre-headless
        else
            echo default-jre-headless
        fi
        ;;
    maven) echo maven ;;
    coverage) echo llvm ;;
    clang)
        echo clang clang-format clang-tidy lld
        # In Ubuntu 22.04 the sanitizers still come with clang itself.
        grep -qs jammy /etc/os-release || echo libclang-rt-dev
        ;;
    *)
        echo "packages.sh: no group named $1" >&2
        return 2
        ;;
    esac
}

as_root() {
    if [ "$(id -u)" -eq 0 ]; then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        echo "There is no sudo here. Install them as root, then try again." >&2
        return 1
    fi
}

# The tests start clusters of their own, so Debian is told not to create and start the usual one.
hold_back_cluster() {
    setting=/etc/postgresql-common/createcluster.d/silt-install.conf
    trap 'as_root rm -f "$setting"' EXIT
    as_root mkdir -p "${setting%/*}"
    echo 'create_main_cluster = false' | as_root tee "$setting" >/dev/null
}

install_missing() {
    wanted=
    for group; do
        wanted="$wanted $(packages_of "$group")"
    done
    if ! command -v apt-get >/dev/null; then
        echo "This is not Debian or Ubuntu. Assuming that the equivalents are installed:" $wanted
        return
    fi
    missing=
    for package in $wanted; do
        if ! dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed; then
            missing="$missing $package"
        fi
    done
    if [ -n "$missing" ]; then
        echo "Installing missing packages:$missing"
        as_root apt-get update -qq
        case "$missing " in
        *" postgresql "*) hold_back_cluster ;;
        esac
        as_root env DEBIAN_FRONTEND=noninteractive \
            apt-get install -qq -y --no-install-recommends $missing
    fi
}

# The libraries are left to CMake, which finds them however they were installed.
check_tools() {
    for tool in cmake ninja "${CC:-cc}" "${CXX:-c++}"; do
        if ! command -v "${tool%% *}" >/dev/null; then
            echo "$tool is missing. On Debian or Ubuntu, \`make deps\` installs all that is needed." >&2
            return 1
        fi
    done
}

# Spark takes the one of $JAVA_HOME before that of $PATH.
has_java() {
    "${JAVA_HOME:+$JAVA_HOME/bin/}java" -version 2>&1 | grep -Eq 'version "(1[7-9]|[2-9][0-9])'
}

provide_java() {
    has_java || install_missing java
    if ! has_java; then
        echo "Spark needs Java 17 or later. Set JAVA_HOME to one." >&2
        return 1
    fi
    command -v mvn >/dev/null || install_missing maven
}

case ${1-} in
install)
    shift
    install_missing "$@"
    ;;
java) provide_java ;;
check) check_tools ;;
*)
    echo "usage: packages.sh install GROUP... | java | check" >&2
    exit 2
    ;;
esac
