# The reader's registry.
crane registry serve --address 127.0.0.1:0 2>"$HOME/registry.log" &
until port=$(sed -n 's/.*serving on port //p' "$HOME/registry.log") && [ "$port" ]; do kill -0 $!; sleep 0.1; done
REGISTRY=127.0.0.1:$port
