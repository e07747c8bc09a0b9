from kgmend.cli import main

main()
