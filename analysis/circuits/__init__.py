"""Attribution graphs over MLP neurons or transcoder features, and the interventions that test them."""
