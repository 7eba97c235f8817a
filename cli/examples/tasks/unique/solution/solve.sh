awk '!seen[$0]++' words.txt > unique.txt
