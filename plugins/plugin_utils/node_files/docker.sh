#!/bin/sh
# Written by the Ansible collection corepin.htcondor, which undoes any edit.
# Usage: docker ARGUMENT...
#        docker --self-test
#
# Starters run this in place of the site's DOCKER, which it passes every call on to. On the way it gives a new container
# its CPUs. Whatever fails in that, the container is made as the starter asked.
config_val=@CONFIG_VAL@ docker_at_install=@DOCKER@ corepin=@COREPIN@

sites_docker() {
    case $docker in
        "sudo "*) set -- /usr/bin/sudo "${docker#sudo }" "$@" ;;
        *) set -- "$docker" "$@" ;;
    esac
    ${replace_shell-} "$@"
}

ask() {
    /usr/bin/timeout 60 "$corepin" docker "$@" 2> /dev/null < /dev/null
}

# Our options go after the starter's variables, so that they win, and before the site's own arguments, so that those do.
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
    [ "${1-}" != --self-test ] || { echo "COREPIN_DOCKER = $0"; exit; } # a line of configuration
    docker=$(COREPIN_SITE_ONLY=1 "$config_val" -subsystem STARTER DOCKER 2> /dev/null < /dev/null)
    [ "$docker" ] && [ "$docker" != "$0" ] || docker=$docker_at_install
    if [ "${1-}" = create ] && options=$(ask -- "$@") && [ "$options" ]; then
        { complaint=$(create_pinned "$@" 2>&1 >&3 3>&-); status=$?; } 3>&1
        # Docker refuses CPUs that it may not use, or that came online after it had started.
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
