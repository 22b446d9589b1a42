from pagelet.cli import main

main()
