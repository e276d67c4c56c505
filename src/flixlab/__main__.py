from flixlab.cli import main

main()
