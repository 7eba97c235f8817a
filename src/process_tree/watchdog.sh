# Ends a process tree once stdin closes. $1 is the leader of its session, and $2 its tag.
trap '' HUP INT TERM
read -r _

# All stop before any dies: a script that saw its child die would take its next step.
kill -s STOP -- "-$1"
found=
quiet_passes=0
passes=0
# A process may fork during a search, so look until two in a row find nothing new.
while [ -e /proc/self/stat ] && [ $quiet_passes -lt 2 ] && [ $passes -lt 100 ]; do
    passes=$((passes + 1))
    quiet_passes=$((quiet_passes + 1))
    # After its name and state, a stat file has the parent, the group and the session.
    for file in $(
        grep -lE "\) . ($1$found|[0-9]+ [0-9]+ $1) [^)]*\$" /proc/[0-9]*/stat
        grep -lF -e "$2" /proc/[0-9]*/environ
    ); do
        pid=${file#/proc/}
        pid=${pid%/*}
        case "$found|" in *"|$pid|"*) continue ;; esac
        kill -s STOP "$pid"
        found="$found|$pid"
        quiet_passes=0
    done
done

kill -s KILL -- "-$1"
IFS='|'
for pid in ${found#|}; do
    kill -s KILL "$pid"
done
