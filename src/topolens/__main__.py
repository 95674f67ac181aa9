from topolens.cli import main

main(prog_name="topolens")
