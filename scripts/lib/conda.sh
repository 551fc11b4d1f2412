# shellcheck shell=bash
# What the tests take from conda-forge.

# conda_install DIRECTORY PACKAGE...: unless it is complete already.
conda_install() {
    [ ! -s "$1/conda-meta/history" ] || return 0
    say "installing ${*:2}"
    rm -rf "${1:?}"
    quietly conda micromamba create -y --root-prefix "$HPCCHECK_CACHE/mamba" -p "$1" \
        --override-channels -c conda-forge "${@:2}"
}

# Installs each MPI build that tests/slurm/pmi-matrix.tsv names, in a directory of $CONDA_BUILDS.
need_conda_builds() {
    local package rest
    export CONDA_BUILDS=$HPCCHECK_CACHE/conda
    while read -r package; do
        rest=${package%-*}
        conda_install "$CONDA_BUILDS/$package" "${rest%-*}=${rest##*-}=${package##*-}"
    done < <(awk '$1 == "conda" { print $2 }' "$CLONE/tests/slurm/pmi-matrix.tsv" | sort -u)
}

need_pytorch() {
    export PYTORCH=$HPCCHECK_CACHE/pytorch
    conda_install "$PYTORCH" 'pytorch=2.10.0=cpu_generic*' accelerate=1.13.0 lightning=2.6.6 \
        python=3.12 pip setuptools
}

need_nccl() {
    export NCCL=$HPCCHECK_CACHE/nccl
    conda_install "$NCCL" nccl=2.32.3.1
}
