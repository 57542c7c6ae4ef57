problem:
  message: the platform contour cannot enforce auth.mode forward; ask an admin for
    a profile with another platform
  reason: CannotProtect
  status: Refused
