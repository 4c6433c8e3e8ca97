#!/bin/sh
# `npm start`. npm passes a signal to this process alone, so the build gets a process group to be stopped by.
setsid npm run -s build &
build=$!
# npm would go on installing after a gentler signal. An unfinished step is redone at the next start.
trap 'kill -KILL -$build; exit 130' HUP INT TERM
wait $build || exit
trap - HUP INT TERM
exec bin/roost up "$@"
