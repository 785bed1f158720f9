from imsyn.cli.main import main

main(prog_name="imsyn")
