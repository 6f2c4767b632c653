from midge._cli import main

main()
