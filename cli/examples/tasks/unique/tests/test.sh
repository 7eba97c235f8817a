[ "$(cat unique.txt)" = "$(printf 'pear\nfig\napple')" ]
