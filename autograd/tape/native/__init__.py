"""The back end in machine code, which nobody needs to read.

A program becomes a list of records. Each names a small routine, and the addresses for it to use.

on_processor   holds the memory, and calls the driver
schedule       fuses and gathers, and gives each row its place in memory
records        turns instructions into records, and matrix products into tiles
driver         the routines that go through batches and records
partner        shares a batch with a second thread
loops, tiles   the routines that records name
ir             writes a routine in LLVM's language
compiler       turns that into machine code, and keeps it
"""
