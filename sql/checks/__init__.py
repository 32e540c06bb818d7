"""Each select gives the rows that break its rule. Any row stops the tables from being published."""
