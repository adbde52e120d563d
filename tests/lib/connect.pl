# Opens connections to port 4420, and prints how many were made.
#
#   --count N      how many
#   --from SOURCE
#   --send BYTES   on each, and reads as many back
#   --flood        does not wait for one to be made before the next, and gives up on the rest after a second
#   --hold FILE    creates the file, and keeps them open
use strict;
use warnings;
use Getopt::Long;
use IO::Socket::IP;
use Socket;

my ($count, $from, $send, $flood, $hold, @sockets) = (1, '', 0);
GetOptions('count=i' => \$count, 'from=s' => \$from, 'send=i' => \$send, 'flood' => \$flood, 'hold=s' => \$hold) or die;
if ($flood) {
	my ($source, $target) = (pack_sockaddr_in(0, inet_aton($from)), pack_sockaddr_in(4420, inet_aton($ARGV[0])));
	for (1 .. $count) {
		socket(my $socket, AF_INET, SOCK_STREAM | Socket::SOCK_NONBLOCK(), 0) or die "socket: $!";
		bind($socket, $source) or die "bind: $!";
		connect($socket, $target);
		push @sockets, $socket;
	}
	sleep 1;
	@sockets = grep { getpeername($_) } @sockets;
}
for (1 .. ($flood ? 0 : $count)) {
	my $socket = IO::Socket::IP->new(PeerHost => $ARGV[0], PeerPort => 4420, $from ? (LocalHost => $from) : ()) or die "connect: $@";
	print $socket "\0" x $send;
	read($socket, my $reply, $send) == $send or die "read: $!";
	push @sockets, $socket;
}
$| = 1;
print scalar(@sockets), "\n";
exit unless $hold;
open(my $flag, '>', $hold) or die "$hold: $!";
sleep 600;
