"""Its functions are among tsi's operators."""
