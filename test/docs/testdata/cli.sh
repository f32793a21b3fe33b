. "$testdata/changes.sh"
