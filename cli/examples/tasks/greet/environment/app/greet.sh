echo "Hello, world."
