echo 'add() { echo $(($1 + $2)); }' > math.sh
