#!/usr/bin/env bats
# Shell scripts that only set variables and then run their arguments, and those that do more.
# shellcheck disable=SC2154,SC2016  # bats and use_build set them; the scripts' text is not expanded

load helpers
load pmi

MPICH=$PROGRAMS/hello-mpich
# With this library, NEEDS_PMI2 works under any type.
ANY_TYPE=$PMI/mvapich2-pmi1

setup_file() {
    cluster_start
}

setup() {
    fresh_start
    write_script gpu 'export CUDA_VISIBLE_DEVICES=$SLURM_LOCALID' 'exec $*'
}

# write_script NAME LINE...
write_script() {
    printf '%s\n' '#!/bin/bash' "${@:2}" >"$1"
    chmod +x "$1"
}

@test "MPICH behind a GPU-binding script is refused, and the cures keep the script" {
    launch_without_plugin srun -N2 -n2 ./gpu "$MPICH"
    is_singletons 2
    is_refused_for pmi2 srun -N2 -n2 ./gpu "$MPICH"
    asks
    follow_cure "$SEPARATE_RUNS"
    is_singletons 2
    is_silent
    # Debian's MPICH can hang in MPI_Finalize.
    is_refused_for pmi2 srun -N2 -n4 ./gpu "$NEEDS_PMI2"
    follow_cure
    is_one_world_of 4
    is_silent
}

@test "Intel MPI behind it is refused or fixed, unless the script has the last word on the variable" {
    use_build impi
    launch_without_plugin "${build_env[@]}" srun -N2 -n2 ./gpu "$hello"
    is_singletons 2
    launch "${build_env[@]}" srun -N2 -n2 ./gpu "$hello"
    was_refused pmi-library
    launch "${build_env[@]}" I_MPI_PMI_LIBRARY=libpmix.so srun --mpi=pmi2 -N2 -n2 ./gpu "$hello"
    was_fixed pmi-library
    is_one_world_of 2
    write_script sets 'export I_MPI_PMI_LIBRARY=libpmi2.so' 'exec "$@"'
    runs_quietly 2 "${build_env[@]}" I_MPI_PMI_LIBRARY=/absent.so srun --mpi=pmi2 -N2 -n2 ./sets "$hello"
    write_script unsets 'unset I_MPI_PMI_LIBRARY' 'exec "$@"'
    launch "${build_env[@]}" srun --mpi=pmix -N2 -n2 ./unsets "$hello"
    never_says 'hpccheck: fixed'
    write_script farm 'export CASE=$SLURM_PROCID' 'exec "$@"'
    launch "${build_env[@]}" srun -N2 -n2 ./farm "$hello"
    is_singletons 2
    says './farm sets CASE from SLURM_PROCID'
}

@test "bash -c, sh, a script that names the program, and one that binds by rank" {
    write_script bind 'set -eu' 'nics=(lo lab0)' 'export UCX_NET_DEVICES=${nics[$SLURM_LOCALID]}' \
        'case $SLURM_LOCALID in' '0) taskset ffffffff "$@" ;;' '1) exec numactl -l "$@" ;;' 'esac'
    is_refused_for pmi2 srun -N1 -n2 ./bind ./gpu "$NEEDS_PMI2"
    is_refused_for pmi2 srun -N1 -n2 bash -c "CUDA_VISIBLE_DEVICES=\$SLURM_LOCALID $NEEDS_PMI2 'a b'"
    follow_cure
    is_one_world_of 2
    echo "exec $NEEDS_PMI2" >job.sh
    is_refused_for pmi2 srun -N1 -n2 sh job.sh
}

@test "a script that gives each task a case of its own is a farm, and runs as typed" {
    write_script farm 'export CASE=$SLURM_LOCALID' 'exec "$@"'
    launch srun -N1 -n2 ./farm "$MPICH"
    is_singletons 2
    never_says 'hpccheck: refused'
    says './farm sets CASE from SLURM_LOCALID'
    asks
    launch srun -N1 -n2 bash -c "$MPICH in.\$SLURM_PROCID"
    is_singletons 2
    never_says 'hpccheck: refused'
    launch srun -N1 -n2 ./gpu "$MPICH" --case-from=SLURM_LOCALID
    is_singletons 2
    never_says 'hpccheck: refused'
}

@test "source, module, BASH_ENV or an export may bring another library, and the launch works" {
    echo "export LD_LIBRARY_PATH=$ANY_TYPE" >setup
    write_script sources '. ./setup' 'exec "$@"'
    runs_quietly 2 srun -N1 -n2 ./sources "$NEEDS_PMI2"
    is_unknown './sources is a script that uses "." (line 2)' ./sources "$NEEDS_PMI2"
    # A stand-in for the function that Lmod and Environment Modules export.
    write_script loads 'module load mpi' 'exec "$@"'
    runs_quietly 2 'BASH_FUNC_module%%=() { . ./setup; }' srun -N1 -n2 ./loads "$NEEDS_PMI2"
    runs_quietly 2 BASH_ENV=./setup srun -N1 -n2 ./gpu "$NEEDS_PMI2"
    write_script exports "$(cat setup)" 'exec "$@"'
    runs_quietly 2 srun -N1 -n2 ./exports "$NEEDS_PMI2"
}

@test "a program whose library only the script makes it find is left alone" {
    mkdir lib
    echo 'int answer(void) { return 0; }' | cc -shared -fPIC -o lib/libanswer.so -xc -
    echo 'int answer(void); int main(void) { return answer(); }' | cc -o app -xc - -Llib -lanswer
    write_script finds 'export LD_LIBRARY_PATH=$PWD/lib' 'exec "$@"'
    launch srun -N1 -n2 ./gpu ./finds ./app
    succeeded
    is_silent
}

@test "a script that may end early, goes on afterwards or starts a launcher is not judged" {
    write_script early '[ -f input ] || exit 0' 'exec "$@"'
    launch srun -N1 -n2 ./early "$NEEDS_PMI2"
    succeeded
    is_silent
    is_unknown 'bash is a shell that uses "cd"' bash -c "cd /; $NEEDS_PMI2; exit \$?"
    is_unknown 'goes on after it runs' bash -c "$NEEDS_PMI2; echo done"
    write_script launches 'export CASE=$SLURM_PROCID' 'exec mpiexec.hydra -launcher fork -hosts localhost -n 1 "$@"'
    # Hydra dies of SIGPIPE if the rank has ended before it passes on the end of its input.
    launch srun -N1 -n2 ./launches sh -c 'cat; printenv CASE'
    [ "$(sort <<<"$output")" = $'0\n1' ]
    is_silent
}

@test "a variable is judged as the script leaves it" {
    local step=(srun --mpi=pmi2 -N2 -n2 --hpccheck=dry-run)
    ldd "$MPICH" | grep -q libucp || skip "this MPICH does not use UCX"
    write_script breaks 'export UCX_NET_DEVICES=mlx5_0:1' 'exec "$@"'
    launch UCX_TLS=^sm "${step[@]}" ./breaks "$MPICH"
    says 'hpccheck: refused [fabric-absent]'
    write_script mends 'export UCX_NET_DEVICES=lab0' 'exec "$@"'
    write_script picks 'nics=(lab0 lo)' 'export UCX_NET_DEVICES=${nics[SLURM_PROCID % 2]}' 'exec "$@"'
    for script in ./mends ./picks; do
        launch UCX_TLS=^sm UCX_NET_DEVICES=mlx5_0:1 "${step[@]}" "$script" "$MPICH"
        succeeded
        never_says '[fabric-absent]'
    done
}

@test "a site's rule for a script's path still holds" {
    plugin_on "audit_programs=$PWD/gpu"
    launch srun -N1 -n2 ./gpu "$MPICH"
    is_singletons 2
    is_silent
}
