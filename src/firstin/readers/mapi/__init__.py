"""What PST, MSG and TNEF share: MAPI properties, and how they become a message."""
