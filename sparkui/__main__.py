from sparkui.cli.main import main

main()
