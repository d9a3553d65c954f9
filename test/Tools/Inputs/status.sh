# Runs a command, and prints its output, its errors and then its exit status.
"$@" 2>&1
echo "status $?"
