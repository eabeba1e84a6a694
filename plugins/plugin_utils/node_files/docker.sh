#!/bin/sh
# Written by the Ansible collection corepin.htcondor, which undoes any edit.
# Usage: docker ARGUMENT...
#        docker --self-test
#
# Starters run this in place of the site's DOCKER. It passes every call on to that program, and adds the options that
# pin a new container to its CPUs. If pinning fails in any way, the container is created as the starter asked.
config_val=@CONFIG_VAL@ docker_at_install=@DOCKER@ corepin=@COREPIN@

# Runs the site's DOCKER, which may start with "sudo ". With replace_shell=exec, it replaces this shell.
sites_docker() {
    case $docker in
        "sudo "*) set -- /usr/bin/sudo "${docker#sudo }" "$@" ;;
        *) set -- "$docker" "$@" ;;
    esac
    ${replace_shell-} "$@"
}

# Runs `corepin docker`, which asks the pinning service, and gives up after 60 s.
ask() {
    /usr/bin/timeout 60 "$corepin" docker "$@" 2> /dev/null < /dev/null
}

# Runs `docker create` with $options inserted before --workdir. There they override the starter's variables, which come
# earlier, and are overridden by the site's own arguments, which come later.
create_pinned() {
    for argument; do
        shift
        if [ "$argument" = --workdir ]; then
            set -- "$@" $options
            options=
        fi
        set -- "$@" "$argument"
    done
    sites_docker "$@"
}

main() {
    [ "${1-}" != --self-test ] || { echo "COREPIN_DOCKER = $0"; exit; } # HTCondor reads this as configuration.
    docker=$(COREPIN_SITE_ONLY=1 "$config_val" -subsystem STARTER DOCKER 2> /dev/null < /dev/null)
    [ "$docker" ] && [ "$docker" != "$0" ] || docker=$docker_at_install
    if [ "${1-}" = create ] && options=$(ask -- "$@") && [ "$options" ]; then
        { complaint=$(create_pinned "$@" 2>&1 >&3 3>&-); status=$?; } 3>&1
        # Docker refuses CPUs that it may not use, or that came online after it had started. The job then runs unpinned.
        case $status:$complaint in
            [1-9]*:*[Cc][Pp][Uu]*) ;;
            *) [ -z "$complaint" ] || printf '%s\n' "$complaint" >&2; exit "$status" ;;
        esac
    elif [ "${1-} ${2-}" = "start -a" ]; then
        ask "--started=$(sites_docker inspect --format '{{.Id}}' "$3" 2> /dev/null < /dev/null)" > /dev/null
    fi
    replace_shell=exec
    sites_docker "$@"
}

set -f
main "$@"
