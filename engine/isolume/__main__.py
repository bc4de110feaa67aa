from isolume.cli import main

main()
