# What the job is waiting for someone to do. Call job/answer when it is done.
uint8 NONE=0
uint8 BEGIN_PASS=1    # take the loose pieces from the area; all that are not laid will come again
uint8 LAY_BATCH=2     # put away the loose pieces in the area, and lay the next ones there
uint8 LAY_PIECE=3     # the same with one piece
uint8 REFILL=4        # the feeder gives nothing
uint8 TAKE_BACK=5     # return what lies in the area to those that have still to come
uint8 TAKE_SECTION=6  # take the finished section from the area, and join it to the earlier ones
uint8 TURN_OVER=7     # turn face up, where it lies, each piece in the area that lies face down
uint64 id
uint8 task
string text
geometry_msgs/Point low    # the corners of the area
geometry_msgs/Point high
geometry_msgs/Point shift  # how far a section belongs from where it lies, had the first stayed
