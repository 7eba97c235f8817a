[ "$(bash greet.sh "Mars base")" = "Hello, Mars base." ] && [ "$(bash greet.sh)" = "Hello, world." ]
