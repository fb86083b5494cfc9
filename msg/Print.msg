# What a piece's face shows. The first two fields name the piece, and are as in its Piece.
string image
float32[2] centre_px
uint8[] colours          # 4 sides, 32 points, 2 depths, blue, green, red; empty without sides
uint8[] jpeg             # its picture, whose rows run along the table's x axis; may be empty
float64[2] first_pixel   # the centre of that picture's top left pixel, from the centroid
float64 step             # the size of its pixels
