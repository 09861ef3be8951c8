string name
uint32 sequence
float64 position
float64 velocity
float64 effort
