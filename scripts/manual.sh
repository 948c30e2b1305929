# shellcheck shell=bash
# Writes the table of docs/settings.md from that of the code. test_release.py checks that they match.

manual_main() {
    need_packages "${TEST_PACKAGES[@]}"
    build_for openmpi
    build/openmpi/tools/reference/reference markdown >build/settings-table.md
    awk '/^\| `WINNOW_` \| Values/ { system("cat build/settings-table.md"); in_table = 1 }
        !/^\|/ { in_table = 0 } !in_table' docs/settings.md >build/settings.md
    cp build/settings.md docs/settings.md
}
