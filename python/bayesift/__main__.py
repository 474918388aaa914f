from bayesift.cli import main

main()
