echo 'sort -n | tail -n 1' > largest.sh
