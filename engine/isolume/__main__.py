from isolume.cli.main import main

main()
