[ "$(printf '9\n10\n-20\n' | bash largest.sh)" = 10 ]
