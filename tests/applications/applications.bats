#!/usr/bin/env bats
# Real applications as one job, as one task and as a farm: without hpccheck, with the plugin, and
# with the plugin and the cli_filter. Debian's LAMMPS and mpi4py use Open MPI 4. conda-forge's HDF5,
# netCDF, PnetCDF and mpi4py use MPICH 5.
# shellcheck disable=SC2154  # bats sets status, output and stderr

load ../slurm/helpers

CONDA=$APPLICATIONS/bin
FILTER=$HPCCHECK_PREFIX/share/hpccheck/cli_filter.lua

setup_file() {
    use_filter no
    cluster_start CliFilterPlugins=lua
}

setup() {
    fresh_start
    install -o labuser "$BATS_TEST_DIRNAME"/inputs/* .
}

use_filter() {
    if [ "$1" = yes ]; then
        cp "$FILTER" "$LAB/cli_filter.lua"
    else
        printf 'function slurm_cli_%s() return slurm.SUCCESS end\n' \
            setup_defaults pre_submit post_submit >"$LAB/cli_filter.lua"
    fi
}

clear_results() {
    rm -rf results
    install -d -o labuser results
}

# What a run left: its files, and the lines that it printed, in any order.
results() {
    find results -type f | sort | xargs -r cksum
    sort <<<"$output"
}

# expect COMMAND...: the right results are those of these shell commands, run outside Slurm.
expect() {
    local command printed=''
    clear_results
    for command; do
        printed+=$(as_user sh -c "$command")$'\n' || return
    done
    output=$(grep . <<<"$printed" || true)
    expected=$(results)
    [[ $expected == *[[:alnum:]]* ]] || fail "some result"
}

# One word for a launch: right, wrong (other results, with status 0), refused or failed.
# A message that is no refusal adds "+fixed" or "+warning".
outcome_of() {
    local word=wrong
    clear_results
    launch srun "$@" >&2
    output=$(grep . <<<"$output" || true)
    [ "$(results)" != "$expected" ] || word=right
    [ "$status" = 0 ] || word=failed
    [[ $stderr != *'hpccheck: refused'* ]] || word=refused
    echo "$word$(sed -nE 's/^hpccheck: (fixed|warning).*/+\1/p' <<<"$stderr" | sort -u | tr -d '\n')"
}

# outcomes 'WITHOUT PLUGIN FILTER' SRUN-ARGUMENT...: the launch has these three outcomes.
outcomes() {
    local seen
    use_filter no
    plugin_off
    seen=$(outcome_of "${@:2}")
    plugin_on
    seen+=" $(outcome_of "${@:2}")"
    use_filter yes
    seen+=" $(outcome_of "${@:2}")"
    [ "$seen" = "$1" ] || fail "$1, not $seen, for srun ${*:2}"
}

LAMMPS=(lmp -screen none -log none)

@test "LAMMPS as one job, and as one task" {
    local melt=("${LAMMPS[@]}" -var case 0 -in melt.in)
    expect "${melt[*]}"
    outcomes 'right right right' --mpi=pmix -N2 -n2 "${melt[@]}"
    outcomes 'failed refused right+fixed' -N2 -n2 "${melt[@]}"
    outcomes 'failed right+fixed right+fixed' -n1 "${melt[@]}"
}

@test "LAMMPS as a farm" {
    expect "${LAMMPS[*]} -var case "{0,1}" -in melt.in"
    echo "0-1 ${LAMMPS[*]} -var case %t -in melt.in" >ranks
    outcomes 'failed right right' --mpi=none -N2 -n2 --multi-prog ranks
    outcomes 'failed refused refused' -N2 -n2 --multi-prog ranks
    printf 'variable case getenv SLURM_PROCID\ninclude melt.in\n' >farm.in
    outcomes 'failed right right' --mpi=none -N1 -n2 "${LAMMPS[@]}" -in farm.in
    outcomes 'failed refused refused' -N1 -n2 "${LAMMPS[@]}" -in farm.in
}

@test "PnetCDF's ncmpigen as one job, and as one task" {
    local generate=("$CONDA/ncmpigen" -o results/0 grid.cdl)
    expect "${generate[*]}"
    outcomes 'right right right' --mpi=pmi2 -N1 -n2 "${generate[@]}"
    outcomes 'right right right' -n1 "${generate[@]}"
    outcomes 'failed right+fixed right+fixed' --mpi=pmix -n1 "${generate[@]}"
}

@test "PnetCDF's ncmpigen as a farm" {
    expect "$CONDA/ncmpigen -o results/"{0,1}" grid.cdl"
    echo "0-1 $CONDA/ncmpigen -o results/%t grid.cdl" >ranks
    outcomes 'right right+warning right+warning' -N2 -n2 --multi-prog ranks
    outcomes 'right right right' --mpi=none -N2 -n2 --multi-prog ranks
}

@test "netCDF's ncdump, whose library can call MPI_Init, as one task, one job and a farm" {
    as_user "$CONDA/ncgen" -k nc4 -o 0.nc grid.cdl
    cp 0.nc 1.nc
    expect "$CONDA/ncdump 0.nc"
    outcomes 'right right right' -n1 "$CONDA/ncdump" 0.nc
    outcomes 'right right right' --mpi=pmix -n1 "$CONDA/ncdump" 0.nc
    expect "$CONDA/ncdump "{0,0}.nc
    outcomes 'right right right' --mpi=pmi2 -N1 -n2 "$CONDA/ncdump" 0.nc
    outcomes 'right right right+fixed' -N1 -n2 "$CONDA/ncdump" 0.nc
    expect "$CONDA/ncdump "{0,1}.nc
    echo "0-1 $CONDA/ncdump %t.nc" >ranks
    outcomes 'right right right' -N1 -n2 --multi-prog ranks
    outcomes 'right right right' --mpi=none -N1 -n2 --multi-prog ranks
}

@test "HDF5's tools, whose library could start MPI and does not, as one task, one job and a farm" {
    as_user "$CONDA/ncgen" -k nc4 -o 0.h5 grid.cdl
    cp 0.h5 1.h5
    expect "$CONDA/h5dump -A 0 -d value 0.h5"
    outcomes 'right right right' --mpi=pmix -n1 "$CONDA/h5dump" -A 0 -d value 0.h5
    expect "$CONDA/h5ls "{0,0}.h5
    outcomes 'right right right+fixed' -N2 -n2 "$CONDA/h5ls" 0.h5
    expect "$CONDA/h5dump -A 0 -d value -o results/"{0,1}" --ddl=/dev/null 0.h5"
    echo "0-1 $CONDA/h5dump -A 0 -d value -o results/%t --ddl=/dev/null %t.h5" >ranks
    outcomes 'right right right' -N2 -n2 --multi-prog ranks
    outcomes 'right right right' --mpi=none -N2 -n2 --multi-prog ranks
}

@test "mpi4py on MPICH as one job, and as one task" {
    expect "$CONDA/python total.py 0"
    outcomes 'right right right' --mpi=pmi2 -N1 -n2 "$CONDA/python" total.py 0
    outcomes 'wrong wrong+warning right+fixed' -N1 -n2 "$CONDA/python" total.py 0
    outcomes 'right right right' -n1 "$CONDA/python" total.py 0
    outcomes 'failed right right' --mpi=pmix -n1 "$CONDA/python" total.py 0
}

@test "mpi4py on MPICH as a farm" {
    expect "$CONDA/python total.py "{0,1}
    outcomes 'right right+warning right+warning' -N2 -n2 "$CONDA/python" farm.py
    outcomes 'right right+warning right+warning' -N1 -n2 "$CONDA/python" -m farm
    outcomes 'right right right' --mpi=none -N2 -n2 "$CONDA/python" farm.py
    echo "0-1 $CONDA/python total.py %t" >ranks
    outcomes 'right right+warning right+warning' -N2 -n2 --multi-prog ranks
}

@test "mpi4py on Open MPI as one job, as one task and as a farm" {
    expect 'python3 total.py 0'
    outcomes 'right right right' --mpi=pmix -N2 -n2 python3 total.py 0
    outcomes 'failed right right+fixed' -n1 python3 total.py 0
    expect 'python3 total.py '{0,1}
    outcomes 'failed right right' --mpi=none -N2 -n2 python3 farm.py
    outcomes 'failed failed+warning failed+warning' -N2 -n2 "--export=ALL,$SLOW_ABORT" python3 farm.py
    cluster_is_clean
}
