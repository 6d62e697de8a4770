"""What a passing gate shows: experiments on mixtures of a baseline and the present content."""
