# shellcheck shell=bash
# The conda-forge MPI builds that tests/slurm/pmi-matrix.tsv names.

# Installs each in a directory of $CONDA_BUILDS, named as in the table.
need_conda_builds() {
    local package rest
    export CONDA_BUILDS=$HPCCHECK_CACHE/conda
    while read -r package; do
        [ ! -s "$CONDA_BUILDS/$package/conda-meta/history" ] || continue
        say "installing $package"
        rest=${package%-*}
        rm -rf "${CONDA_BUILDS:?}/$package"
        quietly conda micromamba create -y --root-prefix "$HPCCHECK_CACHE/mamba" \
            -p "$CONDA_BUILDS/$package" --override-channels -c conda-forge \
            "${rest%-*}=${rest##*-}=${package##*-}"
    done < <(awk '$1 == "conda" { print $2 }' "$CLONE/tests/slurm/pmi-matrix.tsv" | sort -u)
}
