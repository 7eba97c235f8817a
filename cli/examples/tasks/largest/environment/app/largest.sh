sort | tail -n 1
