problem:
  message: the annotation projectcontour.io/ingress.class could weaken the protection
    of this dashboard; remove it from the DaskCluster
  reason: AnnotationConflict
  status: Refused
